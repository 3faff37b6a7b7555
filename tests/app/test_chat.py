"""The chat, used through a browser."""

import json

import httpx
import pandas as pd
import psutil
import pytest
from browser import browsing, keep_picture
from playwright.sync_api import expect

import phytoflow
from phytoflow.chat.curves import figures
from phytoflow.services import chat_server
from phytoflow.services.processes import USER, Service, password
from phytoflow.store.workspace import Workspace

ODD = ["<script>alert(1)</script>", "<b>x</b>", "![a](http://127.0.0.1:9/x)", "=1+1"]
QUESTION = "Which genotypes gained the most height?"


@pytest.fixture
def home(simulated, tmp_path, monkeypatch):
    """The shared workspace, whose latest experiment has a plant of each odd name per treatment."""
    table = pd.read_csv(simulated.metadata).query("view == 'side'")
    place = table.groupby("treatment")["plant_id"].transform(lambda ids: ids.factorize()[0])
    table = table.assign(genotype=place.map(dict(enumerate(ODD)))).dropna(subset="genotype")
    photos, here = tmp_path / "photos", tmp_path / "here"
    photos.mkdir()
    for image in table["image"]:
        # Other tests in this workspace count on being the first to see these names and bytes.
        (photos / f"odd-{image}").write_bytes((simulated.images / image).read_bytes() + b"odd")
    table["image"] = "odd-" + table["image"]
    table.to_csv(plants := tmp_path / "plants.csv", index=False)
    phytoflow.run(photos, metadata=plants, experiment="odd", out=tmp_path / "out", quiet=True)
    here.mkdir()
    monkeypatch.chdir(here)
    # Chainlit would fail to start on either.
    (here / ".env").write_text("FEATURES=planted\nUI=planted\n")
    monkeypatch.setenv("PROJECT", "planted")
    yield Workspace()
    Service(Workspace(), "chat").stop()
    assert [path.name for path in here.iterdir()] == [".env"]


def started(workspace):
    return chat_server.start(workspace).wait_until_ready(chat_server.HEALTH)


def log_in(page, given):
    page.locator("#email").fill(USER)
    page.locator("#password").fill(given)
    page.keyboard.press("Enter")


def ask(page, question):
    page.locator("#chat-input").fill(question)
    page.locator("#chat-submit").click()


def rankings(page, count):
    links = page.get_by_role("link", name="ranking.csv")
    expect(links).to_have_count(count)
    return links


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return pd.read_csv(download.value.path())


def assert_names_are_literal(page):
    expect(page.locator(".js-plotly-plot").first.locator(".legendtext")).to_have_text(sorted(ODD))
    cells = page.locator("table").first.locator("td").all_inner_texts()
    assert set(ODD) <= {cell.replace("\N{WORD JOINER}", "") for cell in cells}


def assert_private(url, file):
    sockets = [each for each in psutil.net_connections() if each.status == "LISTEN"]
    port = httpx.URL(url).port
    assert {each.laddr.ip for each in sockets if each.laddr.port == port} == {"127.0.0.1"}
    with httpx.Client(base_url=url, trust_env=False) as client:
        for path in (file, "/user", "/project/settings", "/openapi.json", "/ws/socket.io/"):
            assert client.get(path).status_code == 401
        assert client.get("/", headers={"Origin": "http://127.0.0.1:9"}).status_code == 403
        assert client.get("/", headers={"Host": "other.invalid"}).status_code == 403


def test_a_conversation_needs_the_password_and_goes_on_after_a_restart(home):
    url = started(home)
    with browsing([url]) as page:
        # What the page's own policy blocks never becomes a request.
        page.on("console", lambda line: "Policy" in line.text and page.outside.append(line.text))
        page.goto(url)
        log_in(page, "wröng")
        expect(page.get_by_text("Wrong user or password")).to_be_visible()
        log_in(page, password(home))
        expect(page.get_by_text("The experiment is odd.")).to_be_visible()

        ask(page, QUESTION)
        assert list(downloaded(page, rankings(page, 1))["n"]) == [2] * 4
        assert_names_are_literal(page)
        curves = page.locator(".js-plotly-plot")
        curves.scroll_into_view_if_needed()
        curves.locator(".trace").nth(2).locator(".point").last.hover(force=True)
        expect(curves.locator(".hovertext")).to_contain_text(ODD[0])
        keep_picture(page, "chat-answer")
        ask(page, "only drought")
        drought = downloaded(page, rankings(page, 2).last)
        assert list(drought["n"]) == [1] * 4
        ask(page, "<b>frobnicate</b> the wibbles")
        expect(page.get_by_text("<b>frobnicate</b> the wibbles").first).to_be_visible()
        expect(page.locator(".ai-message").last).to_contain_text("wibbles")
        keep_picture(page, "chat-unclear")

        Service(home, "chat").stop()
        assert started(home) == url
        page.goto(url)
        page.get_by_role("link", name=QUESTION).click()
        kept = rankings(page, 2).last
        assert downloaded(page, kept).equals(drought)
        assert_names_are_literal(page)
        assert_private(url, kept.get_attribute("href"))
        overlay = page.locator(".inline-image").last
        overlay.scroll_into_view_if_needed()
        expect(overlay).not_to_have_js_property("naturalWidth", 0)
        page.get_by_role("button", name="Now by area").last.click()
        rankings(page, 3)
        plan = page.locator(".ai-message", has_text="Plan Rank").last
        expect(plan).to_contain_text("gain(area), in odd; treatment drought")
        keep_picture(page, "chat-resumed")
        assert page.outside == []


def test_curves_have_gaps_between_plants_and_need_no_metadata():
    points = {"plant_id": list("abab"), "x": [1, 1, 2, 2], "value": [1.0, 2.0, 3.0, 4.0]}
    curves = pd.DataFrame(points).assign(genotype=None, treatment=None, trait="Area (px)")
    [trace] = json.loads(figures(curves, ("genotype", []))["Area (px)"])["data"]
    assert (trace["name"], trace["y"]) == ("others", [1, 3, None, 2, 4])
