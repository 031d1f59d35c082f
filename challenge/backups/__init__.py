"""An installation as one zip file, which any later release restores onto either database.

manifest.json         the format, the migrations that were applied, and each member's SHA-256
tables/APP.MODEL      a line of JSON that names the columns, then a line for each row
files/NAME            each stored file that a row names
"""

FORMAT = 1
MANIFEST = "manifest.json"
TABLES = "tables/"
FILES = "files/"
