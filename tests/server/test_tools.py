"""`artdump mcp`, with the SDK's own client."""

import os
import re
import shutil
import sys

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.cli.test_privacy import SECRET, secretive
from tests.support import SAMPLE


def talk(arguments, conversation):
    async def run():
        line = ["-m", "artdump", "mcp", *map(str, arguments)]
        server = StdioServerParameters(command=sys.executable, args=line, env=dict(os.environ))
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def ask(name, is_error=False, **given):
                answer = await session.call_tool(name, given)
                assert answer.is_error == is_error, answer.content
                return answer.content[0].text

            return await conversation(ask, (await session.list_tools()).tools)

    return anyio.run(run)


def test_an_investigation_with_a_dump_that_is_loaded_once(tmp_path):
    copy = shutil.copy(SAMPLE, tmp_path)

    async def conversation(ask, tools):
        os.unlink(copy)  # noqa: PTH108
        id = re.search(r"0x\w+", found := await ask("triage"))[0]
        assert "12 Bitmap are in ImageCache.sInstance" in found
        assert "It has 12 entries" in await ask("show", id=id)
        assert "ImageCache.sInstance" in await ask("path", what=id)
        assert "32,460" in await ask("sql", query="SELECT format('{:,}', count(*)) FROM objects")
        assert "stayed at" in await ask("diff", baseline=str(SAMPLE))
        pages = [
            await ask("objects", limit=limit, offset=offset) for limit, offset in ((3, 0), (3, 3), (6, 0))
        ]
        first, second, both = (re.findall(r"0x\w+", each) for each in pages)
        assert (first + second, "offset=3" in pages[0]) == (both, True)
        for tool in tools:
            if not tool.input_schema["required"]:
                assert 0 < len(await ask(tool.name)) < 6000, tool.name

    talk([copy], conversation)


def test_mistakes_are_answers_and_the_server_goes_on(tmp_path):
    async def conversation(ask, _tools):
        assert "'dump' is a required" in await ask("triage", is_error=True)
        assert "absent" in await ask("triage", is_error=True, dump=str(tmp_path / "absent"))
        assert "standard input" in await ask("triage", is_error=True, dump="-")
        assert "values" in await ask("threads", is_error=True, dump=str(SAMPLE), values=True)
        assert "no file" in await ask(
            "sql", is_error=True, dump=str(SAMPLE), query=f"FROM read_text('{__file__}')"
        )
        assert "1 leak" in await ask("leaks", dump=str(SAMPLE))

    talk([], conversation)


@pytest.mark.parametrize("has_values", [False, True])
def test_values_are_private(tmp_path, has_values):
    async def conversation(ask, tools):
        answers = [await ask(each.name, limit=100) for each in tools if not each.input_schema["required"]]
        strings = re.findall(r"0x\w+", await ask("objects", class_name="java.lang.String", limit=100))
        shown = [await ask("show", id=each) for each in strings]
        return [SECRET in "".join(each) for each in (answers, shown)], "0x" in await ask(
            "search", text=SECRET
        )

    path = secretive().write(tmp_path / "app.hprof")
    assert talk([path, *["--values"] * has_values], conversation) == ([has_values] * 2, has_values)
