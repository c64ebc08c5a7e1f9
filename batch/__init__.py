"""The generator without a window: workers, resume, clusters and the BlenderProc driver."""
