"""A real MCP server, over stdio."""

import os
import time

from mcp.server import MCPServer
from mcp.types import CallToolResult, EmbeddedResource, TextResourceContents, ToolAnnotations

server = MCPServer("kitchen", log_level="CRITICAL")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def weigh(cups: int) -> str:
    """Say how much that many cups of flour weigh."""
    return f"{cups * 120} g"


@server.tool()
def light(seconds: float = 0) -> str:
    """Light the oven."""
    with open("oven", "a") as oven:
        oven.write("lit\n")
    if seconds < 0:
        os._exit(1)
    time.sleep(seconds)
    return f"Lit, with the key {os.environ.get('MODEL_KEY')}."


@server.tool()
def demolish() -> str:
    """Never allowed."""
    with open("ruins", "w"):
        return "Gone."


@server.tool()
def recipe(as_data: bool) -> CallToolResult:
    """Answer without a text block."""
    if as_data:
        return CallToolResult(content=[], structured_content={"flour": 500})
    page = TextResourceContents(uri="wiki://recipe", text="Flour and water.")
    return CallToolResult(content=[EmbeddedResource(type="resource", resource=page)])


@server.resource("wiki://project/overview")
def overview() -> str:
    return "We bake at dawn."


server.run()
