"""The site. Views, API, admin, commands and tasks call services to write and selectors to read."""
