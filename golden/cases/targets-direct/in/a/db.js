// A server.
