"""What both languages rest on: word lists, spellings and frequencies."""
