"""A walk through every view and every kind of dialog, with something in each."""

from playwright.sync_api import expect

from tests.console.browser import upload
from tests.support.photos import blank, crowd, group

NAMES = ("José Müller", "Łukasz O\u2019Connor-Brzęczyszczykiewicz", "佐藤 花子", "Ada", "Bob", "Cy")


def tour(tab, server, gallery, portraits):
    """Gives the name of each stop, once the page shows it."""
    page = tab.page

    def showing(text):
        expect(page.get_by_text(text).first).to_be_visible()

    page.goto(tab.url)
    showing("API key")
    yield "sign-in"
    tab.sign_in(server.key)
    page.get_by_label("Gallery").select_option(gallery)
    showing(f"The gallery {gallery} is empty")
    yield "welcome"

    roll = [(name, photos[0]) for name, photos in zip(NAMES, portraits, strict=False)]
    for name, photo in (*roll, ("Lovelace", portraits[3][2]), ("Cy", portraits[4][2])):
        server.ask("enroll", photo, person=name, gallery=gallery, force=True)
    tab.choose("Choose photo", upload(crowd(portraits)))
    showing("Almost certain")
    yield "identify"
    tab.press("Enroll")
    page.keyboard.type("o")
    showing("enrolled already?")
    yield "enroll"
    tab.confirm("Cancel")

    tab.visit("Compare")
    for side, photo in (
        ("first", portraits[0][0]),
        ("second", group(portraits[1][0], portraits[0][1])),
    ):
        tab.choose("Choose photo", upload(photo), page.get_by_label(f"The {side} photo"))
    page.get_by_text("The evidence behind the score").click()
    yield "compare"

    tab.visit("People")
    yield "people"
    tab.press("Add people")
    photos = [*portraits[8][:2], portraits[0][3], group(portraits[8][2], portraits[7][0]), blank()]
    tab.choose("Choose photos", [upload(p, f"{n}.png") for n, p in enumerate(photos)], tab.dialog)
    page.keyboard.type("Dee")
    showing("do not match the first")
    yield "add"
    tab.dialog.get_by_label("2.png").check()
    tab.press("Enroll", tab.dialog)
    showing("Done")
    showing("This face is enrolled as")
    yield "added"
    tab.confirm("Done")
    tab.forgive(409, 422, 422)

    page.get_by_role("link", name="Cy").click()
    showing("Add photos")
    yield "person"
    tab.press("Merge")
    tab.dialog.get_by_text("Bob").click()
    yield "choose"
    tab.press("Continue")
    showing("gains the faces")
    yield "merge"
    tab.confirm("Cancel")

    tab.visit("Health")
    tab.press("Run check")
    showing("The odd face")
    yield "health"

    tab.visit("Sightings")
    yield "no-sightings"
    tab.press("Add photos")
    seen = [
        *portraits[9][:3],
        *portraits[10][:3],
        portraits[3][4],
        portraits[3][5],
        portraits[11][0],
    ]
    files = [upload(photo, f"IMG_20260704_{n}.png") for n, photo in enumerate(seen)]
    tab.choose("Choose photos", files, tab.dialog)
    yield "add-sightings"
    tab.press("Add", tab.dialog)
    tab.confirm("Done")
    showing("See all")
    yield "groups"
    tab.press("Name")
    tab.dialog.get_by_label("Name", exact=True).fill("Eve")
    yield "name-group"
    tab.confirm("Name")
    showing("Last change")
    tab.press("See all")
    page.get_by_role("checkbox").first.check()
    yield "group"
    tab.press("Merge")
    showing("Which group")
    yield "choose-group"
    tab.confirm("Cancel")
    tab.visit("Sightings")
    page.get_by_role("link", name="Ungrouped").click()
    showing("Make a group")
    yield "ungrouped"
    page.get_by_role("link", name="Search by photo").click()
    tab.choose("Choose photo", upload(portraits[9][4]))
    showing("Seen 3 times")
    yield "sighting-search"
    tab.press("Erase the ticked")
    showing("This erases")
    yield "erase"
    tab.confirm("Cancel")
    tab.visit("People")
    page.get_by_role("link", name="Eve").click()
    showing("IMG_")
    yield "timeline"
    tab.press("Delete")
    showing("This also erases")
    yield "delete"
    tab.confirm("Cancel")

    tab.visit("Galleries")
    yield "galleries"
    tab.press("Settings", page.get_by_role("row").filter(has_text=gallery))
    tab.dialog.get_by_label("Highest false-match rate").fill("0.9")
    yield "settings"
    tab.confirm("Cancel")
    for view in ("Keys", "Model"):
        tab.visit(view)
        yield view.lower()
