"""The workspace, the schemas and the stages."""
