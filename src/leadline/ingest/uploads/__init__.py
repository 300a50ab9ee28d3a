"""Files sent to the server. They are kept in `uploads/` in the home folder, and change together with their index."""
