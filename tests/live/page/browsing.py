"""What a user does in the page, and sees there."""

from pathlib import Path

PDF = Path(__file__).parents[3] / "examples" / "suppliers" / "contracts.pdf"
PATIENCE_MS = 180_000
MARKUP = "<img src=x onerror=alert(1)>"
DROP = """(zone, [name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def ask(page, question, flow="hybrid"):
    page.locator(".composer select").select_option(flow)
    page.locator(".composer textarea").fill(question)
    page.keyboard.press("Enter")


def shows(page, selector, text):
    """Waits until the first match holds this text."""
    expect(page.locator(selector).first).to_contain_text(text)


def reads(page, selector, text):
    """Waits until it is all of that element's text."""
    expect(page.locator(selector).first).to_have_text(text)


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE_MS)
    return expect(locator)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


def choose(page, path):
    """Picks a file or a folder with the Library's chooser."""
    with page.expect_file_chooser() as chooser:
        page.locator(".library .choosers button").nth(int(path.is_dir())).click()
    chooser.value.set_files(path)


def drop(page, path):
    """Drags a real file or folder onto the Library, which a script in the page could not."""
    box = page.locator(".library .dropzone").bounding_box()
    session, data = page.context.new_cdp_session(page), {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 20, "y": box["y"] + 20, "data": data})


def lists(page, *names):
    """Waits until the Library lists just these."""
    expect(page.locator(".documents small")).to_have_text(list(names))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
