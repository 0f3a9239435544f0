"""Turn the state of an older run into today's. Migrations speak of tags and fields, never of classes."""
