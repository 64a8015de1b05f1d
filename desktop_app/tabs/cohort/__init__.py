"""The Cohort tab: importing a spreadsheet, and describing its patients."""
