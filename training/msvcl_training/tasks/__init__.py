"""The supervised tasks. Each supplies batches and losses to the one loop."""
