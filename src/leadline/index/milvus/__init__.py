"""Milvus as the store, so that many machines share one library. pymilvus is imported on the first connection."""
