"""Images in a chat request, and servers that take fewer or none. The errors are worded as real servers word them."""

import base64
import json

import pytest
from mock_endpoint import refusal

from perdure.adapters.llm import Exchange, Model, ModelError, Prompt
from perdure.authoring.models import ModelProfile
from perdure.domain.llm.messages import MAX_IMAGES, Image, Message, ToolCall


def image(number):
    return Image(sha256=f"hash{number}", media_type="image/png", width=40, height=30, name=f"{number}.png")


async def read_image(image):
    return image.sha256.encode()


def prompt(*counts, last=()):
    """One turn, with a call for each count, whose result has that many images."""
    numbers = iter(range(100))
    calls = [ToolCall(id=f"c{n}", name="look", arguments="{}") for n in range(len(counts))]
    results = [Message.result(f"c{n}", "Seen", [image(next(numbers)) for _ in range(k)]) for n, k in enumerate(counts)]
    messages = [Message.of("user", "Look"), Message("assistant", tuple(calls)), *results, *last]
    return Prompt(messages, read_image=read_image)


def pictures(body):
    parts = [part for each in body["messages"] if isinstance(each["content"], list) for part in each["content"]]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [base64.b64decode(url.removeprefix("data:image/png;base64,")).decode() for url in urls]


async def test_the_images_of_a_turn_follow_all_its_results_in_one_user_message(server):
    await server.model().complete(prompt(1, 0, 2, last=[Message.of("user", "Be brief")]), Exchange({}))
    [body] = server.requests
    assert [message["role"] for message in body["messages"]] == ["user", "assistant", "tool", "tool", "tool", "user"]
    assert pictures(body) == ["hash0", "hash1", "hash2"]
    said = body["messages"][-1]["content"][0]["text"]
    assert "0.png, 1.png, 2.png" in said and said.endswith("Be brief")


@pytest.mark.parametrize(
    "error",
    [
        refusal(400, "Invalid content type. image_url is only supported by certain models."),
        refusal(500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        refusal(404, "No endpoints found that support image input"),
        refusal(400, "some/model is not a multimodal model"),
        refusal(400, "At most 0 image(s) may be provided in one prompt."),
        refusal(400, "messages[3].content must be a string"),
    ],
)
async def test_a_model_that_takes_no_images_is_told_in_words_and_not_asked_again(server, error):
    server.reply = lambda body: error if pictures(body) else "Fine"
    model, exchange = server.model(), Exchange({})
    for _ in range(2):
        assert (await model.complete(prompt(1), exchange)).text == "Fine"
    assert [len(pictures(body)) for body in server.requests] == [1, 0, 0]
    assert "0.png is not shown: this model takes no pictures" in server.requests[-1]["messages"][-1]["content"]
    assert "pictures" in exchange.changes[0]


@pytest.mark.parametrize("said", ["Could not process image. Please contact support", "Bad request"])
async def test_one_refused_image_does_not_blind_the_model_for_later_calls(server, said):
    replies, model = iter([refusal(400, said), "Fine", "Fine"]), server.model()
    server.reply = lambda _: next(replies)
    for _ in range(2):
        await model.complete(prompt(1), Exchange({}))
    assert [len(pictures(body)) for body in server.requests] == [1, 0, 1]


async def test_an_overflow_that_speaks_of_images_is_an_overflow(server):
    said = "The prompt is longer than the maximum model length of 4096: text tokens plus multimodal tokens. For image"
    server.reply = refusal(400, said)
    with pytest.raises(ModelError, match="does not fit"):
        await server.model().complete(prompt(1), Exchange({}))
    assert all(pictures(body) for body in server.requests)


async def test_a_providers_passing_error_is_no_reason_to_answer_without_the_image():
    def cut_off(body, headers):
        if pictures(body):
            raise ConnectionResetError
        return "A guess"

    with pytest.raises(ModelError, match="ConnectionResetError"):
        await Model("own", ModelProfile(model="mine", provider=cut_off)).complete(prompt(1), Exchange({}))


async def test_a_model_gets_the_newest_images_that_it_takes(server):
    too_many = refusal(400, "Too many images provided. This model supports up to 5 images")
    server.reply, model = lambda body: too_many if len(pictures(body)) > 5 else "Fine", server.model()
    for _ in range(2):
        await model.complete(prompt(*[1] * 25), Exchange({}))
    assert [len(pictures(body)) for body in server.requests] == [MAX_IMAGES, 5, 5]
    assert pictures(server.requests[-1]) == [f"hash{n}" for n in range(20, 25)]


async def test_a_provider_that_expects_text_alone_still_answers():
    def shout(body, headers):
        return body["messages"][-1]["content"].upper()

    reply = await Model("own", ModelProfile(model="mine", provider=shout)).complete(prompt(1), Exchange({}))
    assert "0.PNG IS NOT SHOWN" in reply.text


def test_a_stored_message_holds_a_reference_and_is_counted_by_pixels():
    large = image(0).model_copy(update={"width": 1200, "height": 900})
    message = Message.result("c1", "Seen", [large])
    assert Message.load(message.dump()) == message and json.loads(message.dump())["content"] == "Seen"
    assert 1400 < message.tokens - Message.result("c1", "Seen").tokens < 1600
