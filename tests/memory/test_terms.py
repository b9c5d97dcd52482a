"""Which words find which texts, and which texts are near-copies."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perdure.domain.memory import similarity
from perdure.domain.memory.terms import sought, terms


def finds(query, text):
    return bool({*sought(query)} & {*terms(text)})


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("shipping", "We ship on Fridays"),
        ("invoice", "INVOICES are late"),
        ("invoicing", "It was invoiced"),
        ("policies", "Our policy"),
        ("addresses", "The address"),
        ("statuses", "Its status"),
        ("keys", "One key"),
        ("added", "Add one"),
        ("needs", "It was needed"),
        ("github", "It is on GitHub"),
        ("due date", "Set dueDate"),
        ("cafe", "Café Müller"),
        ("strasse", "Die Straße"),
        ("ПРИВЕТ", "привет мир"),
        ("customer", "The customer's order"),
        ("A-1042", "order a-1042"),
        ("发票", "客户要求每月开发票"),
        ("猫", "我的猫喜欢鱼"),
        ("我的猫呢", "猫喜欢鱼"),
        ("請求書はいつですか", "請求書は毎月末に送ります"),
        ("ｻｰﾊﾞｰ", "サーバーを再起動"),
        ("すし", "すしが好きです"),
        ("postgres", "我们用Postgres存数据"),
        ("서울", "서울에서 만나요"),
        ("किताब", "मेरी किताब"),
        ("API", "Our APIs"),
        ("skus", "One SKU"),
        ("alias", "Two aliases"),
        ("using", "Use it"),
        ("IT", "Ask IT for a laptop"),
        ("sku123", "SKU-123 is out"),
        ("A-1042", "order A1042"),
        ("email", "Send an e-mail"),
        ("server", "HTTPServer is down"),
        ("python", "Python3 only"),
        ("iphone", "The iPhone15 is out"),
        ("1000", "The limit is 1,000"),
        ("猫叫什么名字", "猫喜欢鱼"),
        ("りんごの在庫", "りんごは10箱"),
        ("今日のすしの値段", "すしは五百円"),
        ("집은 어디", "집 주소"),
        ("كتاب", "كِتَاب"),
    ],
)
def test_a_query_finds_a_text_however_its_word_is_written(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("the of", "the end of it"),
        ("東京", "北京"),
        ("請求書はいつですか", "猫が好きです"),
        ("string", "strong str"),
        ("it's", "Bob's"),
        ("don't", "Don approves"),
        ("りんごの在庫", "冷蔵庫"),
        ("これは何の箱", "これは猫です"),
        ("现在仓库在哪里", "我发现家里很冷"),
        ("mem-4f1c09", "order 4"),
    ],
)
def test_grammar_and_stray_characters_find_nothing(query, text):
    assert not finds(query, text)


@given(st.text())
def test_a_text_has_every_term_that_it_would_look_for(text):
    assert {*sought(text)} <= {*terms(text)}
    assert len(similarity.bands(text)) == len({*similarity.bands(text)})


def test_a_crowded_bucket_is_not_compared_pair_by_pair(monkeypatch):
    rng, compared, overlap = random.Random(1), [], similarity.overlap
    texts = {f"r{n}": " ".join(f"w{rng.randrange(10**6)}" for _ in range(10)) for n in range(2000)}
    texts["copy"] = f"{texts['r1999']} more"
    monkeypatch.setattr(similarity, "overlap", lambda *pair: compared.append(pair) or overlap(*pair))

    assert similarity.clusters([[*texts]], texts) == [["r1999", "copy"]]
    assert len(compared) <= 8 * len(texts)
