"""Users' tables. Its modules load pandas, so they are imported only where there is a table."""
