"""A real dashboard on loopback, and a browser that may reach nothing else."""

import io
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from PIL import Image
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)

# For each map, where in the window each badge is, and whether the map is what one sees there.
BADGES = """() => [...document.querySelectorAll("#deckgl-overlay")].map((canvas) => {
    let fiber = canvas[Object.keys(canvas).find((key) => key.startsWith("__reactFiber"))];
    while (!fiber.memoizedState?.next?.memoizedState?.current?.deck) fiber = fiber.return;
    const { deck } = fiber.memoizedState.next.memoizedState.current;
    if (!deck.props.layers.every((layer) => layer.isLoaded)) throw new Error("Still loading.");
    const [view, box] = [deck.getViewports()[0], canvas.getBoundingClientRect()];
    const { data } = deck.props.layers.find(({ id }) => id === "badges").props;
    return Object.fromEntries(data.map(({ t, p, d }) => {
        const [x, y] = view.project(p).map((px, axis) => px + d[axis] + [box.x, box.y][axis]);
        const isMap = (dx, dy) => canvas.parentNode.contains(document.elementFromPoint(dx, dy));
        return [t, { x, y, seen: isMap(x - 9, y - 9) && isMap(x + 9, y + 9) }];
    }));
})"""


def served(home, *arguments, **environment):
    return serving(home, ["mobility_core", "app", *arguments, "--port"], **environment)


@contextmanager
def serving(home, command, **environment):
    """Run a Python module whose last argument is to be a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen(
        [sys.executable, "-m", *command, str(port)],
        env={**os.environ, "MOBILITY_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
        | environment,
        cwd=home,
    )
    try:
        for _ in range(3000):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@contextmanager
def visiting(url="about:blank", width=1280, height=900, theme="light"):
    names = ("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, names)), None),
            args=["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
        )
        context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme=theme
        )
        visit = Visit(context.new_page())
        context.route(lambda address: urlsplit(address).hostname != "127.0.0.1", visit.block)
        visit.page.goto(url)
        yield visit
        browser.close()


class Visit:
    def __init__(self, page):
        self.page = page
        self.outside = []
        page.set_default_timeout(60_000)

    def block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def open(self, title):
        self.bar.get_by_role("link", name=title, exact=True).click()
        expect(self.page.get_by_role("heading", name=title, level=1)).to_be_visible()
        self.settle()

    def upload(self, path):
        self.open("Data")
        self.page.locator("input[type=file]").set_input_files(path)
        expect(self.bar).to_contain_text(path.name)
        self.settle()

    def use_zones(self, path):
        self.page.get_by_text("My zones").click()
        self.settle()
        self.page.locator("input[type=file]").last.set_input_files(path)
        expect(self.page.get_by_text("each zone's id")).to_be_visible()
        self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(250)  # A list closes if the page scrolls once it is open.
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def settle(self, timeout_s=600):
        """Wait until the page has no script running and no fit to wait for."""
        main, app = self.page.get_by_test_id("stMain"), self.page.get_by_test_id("stApp")
        for _ in range(2):
            self.page.wait_for_timeout(250)
            expect(main.get_by_test_id("stProgress")).to_have_count(0, timeout=timeout_s * 1000)
            expect(app).to_have_attribute("data-test-script-state", "notRunning")
        assert self.page.get_by_test_id("stException").all_inner_texts() == []

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)
        self.page.keyboard.press("Enter")
        self.settle()

    def download(self, label, folder):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).first.click()
        started.value.save_as(path := folder / started.value.suggested_filename)
        return path

    @contextmanager
    def settings(self):
        self.page.get_by_role("button", name="Settings").click()
        yield
        self.page.get_by_role("button", name="Settings").click()

    @property
    def bar(self):
        return self.page.locator(".st-key-bar")

    @property
    def finding(self):
        return self.page.locator(".finding").first

    @property
    def rows(self):
        return self.page.locator(".ranking > :not(header)")

    @property
    def map_title(self):
        return self.page.locator(".card.title > div").first

    @property
    def map(self):
        return self.page.get_by_test_id("stDeckGlJsonChart").first

    def picture(self):
        return Image.open(io.BytesIO(self.map.screenshot())).convert("RGB")

    def badges(self):
        """For each map, by a badge's text: its `x` and `y` in the window, and if it is `seen`."""
        once_drawn = f"() => {{ try {{ return ({BADGES})() }} catch {{}} }}"
        return self.page.wait_for_function(once_drawn, polling=200).json_value()

    def point_at(self, x, y):
        """Move to a pixel offset from the middle of the map."""
        box = self.map.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)
        self.page.wait_for_timeout(500)

    def click_map(self, x, y):
        self.point_at(x, y)
        self.page.mouse.down()
        self.page.wait_for_timeout(400)  # as long as a slow computer makes any click
        self.page.mouse.up()
        self.page.wait_for_timeout(500)
        self.settle()
