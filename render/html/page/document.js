// Starts a plain document: headings, text, charts, and tables in the places of their data.
import { tableElement } from "#page/table.js";
import { readTable } from "#page/table_data.js";
import { startTheme } from "#page/theme.js";

startTheme();
for (const block of document.querySelectorAll('script[data-name="table"]'))
    block.replaceWith(tableElement(readTable(JSON.parse(block.textContent))));
document.body.dataset.ready = "true";
