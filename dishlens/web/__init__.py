"""The pages and JSON routes of `dishlens serve`."""
