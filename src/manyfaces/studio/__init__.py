"""The local web app: one static page on a small HTTP API."""
