"""One service and one Chromium for all the tests. Each test has a knowledge base and a tab of its own."""

from contextlib import contextmanager
from uuid import uuid4

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from tests.browser import chromium
from tests.servers import ADMIN_KEY, FIXTURES, Faqmatch

CARD = {"id": "card", "questions": ["I have lost my card", "My card was stolen"], "answer": "Freeze it in the app."}
LOAN = {"id": "loan", "questions": ["Can I get a personal loan?"], "answer": "Yes, from £1,000."}
HOURS = {"id": "hours", "questions": ["What are your opening hours?"], "answer": "From nine to five."}
EDIT_LOAN = "Edit Can I get a personal loan?"
SPANISH = {"es": {"questions": ["¿Puedo pedir un préstamo?"], "answer": "Sí."}}

expect.set_options(timeout=20_000)


class Admin:
    """The page, as a person sees it, and the service behind it. `refusals` are the statuses that a test provokes."""

    def __init__(self, page, server):
        self.page, self.client, self.url = page, server.client, server.url
        self.kb = uuid4().hex[:8]
        self.refusals = []

    def api(self, method, path="", **options):
        response = self.client.request(method, f"/kbs/{self.kb}{path}", **options)
        return response.raise_for_status().json()

    def import_bank(self):
        self.api("POST", "/import", files={"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())})

    def create(self, *entries, **settings):
        """A small knowledge base. Without the verifier its matches take less time."""
        self.api("PUT", json={"keep_queries": True, "verifier": None, **settings})
        for entry in entries or (CARD, LOAN, HOURS):
            self.api("POST", "/entries", json=entry)

    def entry(self, entry_id):
        return self.api("GET", "/entry", params={"id": entry_id})

    def customers_ask(self, *queries):
        return self.client.post("/match/batch", json={"kb": self.kb, "queries": queries}).json()["results"]

    def sign_in(self, key=ADMIN_KEY):
        self.page.goto(f"{self.url}/admin#/?kb={self.kb}")
        self.page.get_by_label("Admin key").fill(key)
        self.page.keyboard.press("Enter")

    def open(self, view):
        self.page.get_by_role("link", name=view, exact=True).click()
        # The view may be showing already as the default one, and is drawn anew once the address has changed.
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        expect(self.page.get_by_role("heading", level=1)).to_have_text(view)
        expect(self.page.locator("[aria-busy]")).to_have_count(0)

    def visit(self, view):
        self.sign_in()
        self.open(view)

    def button(self, name):
        """The first one of that name that a person can reach, so none behind an open dialog."""
        reachable = self.page.locator("body:not(:has(dialog)), dialog:not(:has(~ dialog))")
        return reachable.last.get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self.button(name).click()

    @contextmanager
    def held_back(self, pattern):
        """Requests to these addresses reach the service only after the block."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=1)
        yield
        while not held:
            self.page.wait_for_timeout(20)
        held[0].continue_()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def upload(self, name, text):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        self.page.get_by_label("Drop a file here").set_input_files(file)

    def drop(self, name, text):
        carry = "([name, text]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
        dragged = self.page.evaluate_handle(carry, [name, text])
        self.page.get_by_text("Drop a file here").dispatch_event("drop", {"dataTransfer": dragged})

    def ask(self, query):
        self.open("Try")
        self.type("A customer's question", query)
        self.press("Ask")
        return self.page.locator(".verdict")

    def undo(self):
        self.press("Undo")
        self.sees("The change was undone.")

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def is_accessible(self):
        found = Axe().run(self.page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], [node["html"] for node in one["nodes"]]) for one in serious] == []


@pytest.fixture(scope="package")
def database_file(tmp_path_factory):
    return tmp_path_factory.mktemp("admin") / "faq.db"


@pytest.fixture(scope="package")
def allowed_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sources")


@pytest.fixture(scope="package")
def server(database_file, allowed_folder):
    with Faqmatch(database_url=f"sqlite:///{database_file}", source_allow=allowed_folder) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    """The page keeps its state in the tab, so the tests can share a window, which is slow to open."""
    with chromium() as launched, launched.new_context() as window:
        window.new_page()  # The window would close with its last tab.
        yield window


@pytest.fixture
def admin(server, browser):
    with admin_of(server, browser) as one:
        yield one


@contextmanager
def admin_of(server, browser):
    """Fails on a console error, on a request to another host, and on a key in an address."""
    with browser.new_page() as page:
        errors, urls = [], []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("request", lambda request: urls.append(request.url))
        page.on("framenavigated", lambda frame: urls.append(frame.url))
        admin = Admin(page, server)
        yield admin
    # Chromium itself logs every response that is not a success.
    assert len(errors) == len(admin.refusals), errors
    assert all(str(status) in error for status, error in zip(admin.refusals, errors, strict=True)), errors
    assert [url for url in urls if ADMIN_KEY in url or not url.startswith(server.url)] == []
