"""The code that relies on private parts of uvicorn or Starlette. tests/http checks each use."""
