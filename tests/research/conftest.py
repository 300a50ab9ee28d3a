from tests.research import harbour

library, server, client = harbour.library, harbour.server, harbour.client
