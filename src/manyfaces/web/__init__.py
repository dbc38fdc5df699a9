"""What every local web app shares: the server, its guard, errors in plain words, and the pages' style."""
