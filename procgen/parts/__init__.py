"""The labelled parts of a building, each built at the origin with real dimensions."""
