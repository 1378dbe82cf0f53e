// Starts a plain document: headings, text, charts, and tables in the places of their data.
import { placeTables } from "#page/table.js";
import { startTheme } from "#page/theme.js";

startTheme();
placeTables();
document.body.dataset.ready = "true";
