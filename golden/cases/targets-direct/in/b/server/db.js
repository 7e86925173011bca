// Another server.
