import { HubConnection } from './connection/hub-connection.js';
import { startChat } from './start.js';
import { mountPanel } from './ui/panel.js';

const connection = new HubConnection();
mountPanel(connection, startChat(connection));
connection.start();
