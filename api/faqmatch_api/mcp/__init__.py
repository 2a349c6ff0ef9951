"""The Model Context Protocol, for agents. The SDK is slow to import, so it is imported only on first use."""
