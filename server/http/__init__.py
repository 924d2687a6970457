"""All that leans on private parts of uvicorn or Starlette. tests/http checks each assumption."""
