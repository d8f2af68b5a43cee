import { HubConnection } from './connection/hub-connection.js';
import { mountPanel } from './panel/panel.js';

const connection = new HubConnection();
mountPanel(connection);
connection.start();
