import { HubConnection } from './connection/hub-connection.js';
import { mountPanel } from './panel/panel.js';
import { startChat } from './start.js';

const connection = new HubConnection();
mountPanel(connection, startChat(connection));
connection.start();
