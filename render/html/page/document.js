// Starts a plain document: headings, text, charts, and tables in the places of their data.
import { startAddress } from "#page/address.js";
import { placeTables } from "#page/tables/grid.js";
import { startTheme } from "#page/theme.js";

startTheme();
placeTables();
startAddress();
document.body.dataset.ready = "true";
