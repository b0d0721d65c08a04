"""The backend `litellm`, which reaches Bedrock, Vertex AI, Azure with Entra ID and the Responses API.

LiteLLM only writes and signs each request. judgeaudit sends it and reads the cloud's own reply, since LiteLLM repeats
some failed connections whatever it is told, and reports some broken replies as finished.
"""
