import pytest


@pytest.mark.parametrize("route", ["generate", "explain"])
def test_context_is_applied(client, route):
    response = client.post_json(route, text="length of scores", context={"Scores": [1, 2]})
    assert (response.status, response.body["candidates"][0]["code"]) == (200, "len(Scores)")


@pytest.mark.parametrize(
    ("context", "message"),
    [([1], "context"), ({"a b": 1}, "not a Python identifier"), ({"a": {"$type": "list", "size": 1}}, "unknown field")],
)
def test_invalid_context_is_rejected(client, context, message):
    response = client.post_json("generate", text="length of scores", context=context)
    assert response.status == 422
    assert message in response.body["error"]
