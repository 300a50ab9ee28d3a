"""What a question says besides what it asks: which document, which part of it, and how to answer."""
