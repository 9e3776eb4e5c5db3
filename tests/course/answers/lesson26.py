"""Lesson 26: pictures and files."""

from exercises.lesson26 import SHOW, TRIP
from nbcheck.answers import Answers, Wrong

PICTURE, SENTENCE = "Attachment(FILES[claim_id])", 'f"There is no claim {claim_id}."'

SENTENCES = [
    '"I don\'t know that claim."',
    '"Receipt not found"',
    'f"Unknown ID. Try one of {list(FILES)}."',
    '"Sorry, we have nothing on file under that number."',
]

show_it = Answers(
    also_right=[
        *(SHOW.replace(SENTENCE, each) for each in SENTENCES),
        SHOW.replace(PICTURE, f'["Here it is.", {PICTURE}]'),
        SHOW.replace(
            PICTURE, "Attachment(__import__('pathlib').Path(FILES[claim_id]).read_bytes())"
        ),
        SHOW.replace(SENTENCE, '"Unknown claim."'),
        SHOW.replace("def show", "@__import__('agentkit').tool\ndef show"),
    ],
    wrong=[
        Wrong(SHOW.replace(PICTURE, "cafe"), says="It got 26_cafe.png"),
        Wrong(SHOW.replace(PICTURE, f"{PICTURE}.data"), says="It got no picture"),
        Wrong(SHOW.replace(PICTURE, "[cafe, hotel]"), says="26_cafe.png, 26_hotel.png"),
        Wrong(SHOW.replace(SENTENCE, "hotel"), says="but the model got a picture"),
        Wrong(SHOW.replace(SENTENCE, "FILES[claim_id]"), says="Return a sentence"),
    ],
)

whole_trip = Answers(
    also_right=[
        """
        def trip_total(reader, files):
            totals = {}
            for file in files:
                totals[file.digest] = reader.run("Total?", attachments=[file]).output.total
            return round(sum(totals.values()), 2)
        """,
        TRIP.replace("{file.digest: file for file in files}.values()", "set(files)"),
    ],
    wrong=[
        Wrong("trip_total = lambda reader, files: None", says="`None`"),
        Wrong("trip_total = lambda reader, files: 43.75", says="same price"),
        Wrong(TRIP.replace("in different", "in files"), says="You returned `56.0`"),
        Wrong(TRIP.replace(", attachments=[file]", ""), says="shown 0 pictures"),
        Wrong(TRIP.replace("[file]", "files"), says="shown 2 pictures"),
        Wrong(TRIP.replace("sum(", "sum({").replace("different)", "different})"), says="`31.5`"),
    ],
)
