"""The languages that Haystack can transcribe, by their codes."""

from functools import cache

from archive.errors import BadInputError

ENGLISH = "en"
FIRST_CLASS = ("en", "es", "zh", "ar", "ur")
RIGHT_TO_LEFT = {"ar", "fa", "he", "prs", "ps", "sd", "ur", "yi"}
NO_LANGUAGE = ("und", "mul", "zxx", "mis", "root")

_TABLE = """
af Afrikaans, am Amharic, ar Arabic, as Assamese, az Azerbaijani, ba Bashkir, be Belarusian,
bg Bulgarian, bn Bengali, bo Tibetan, br Breton, bs Bosnian, ca Catalan, cs Czech, cy Welsh,
da Danish, de German, el Greek, en English, es Spanish, et Estonian, eu Basque, fa Persian,
fi Finnish, fo Faroese, fr French, gl Galician, gu Gujarati, ha Hausa, haw Hawaiian, he Hebrew,
hi Hindi, hr Croatian, ht Haitian Creole, hu Hungarian, hy Armenian, id Indonesian, is Icelandic,
it Italian, ja Japanese, jw Javanese, ka Georgian, kk Kazakh, km Khmer, kn Kannada, ko Korean,
la Latin, lb Luxembourgish, ln Lingala, lo Lao, lt Lithuanian, lv Latvian, mg Malagasy, mi Maori,
mk Macedonian, ml Malayalam, mn Mongolian, mr Marathi, ms Malay, mt Maltese, my Burmese, ne Nepali,
nl Dutch, nn Nynorsk, no Norwegian, oc Occitan, pa Punjabi, pl Polish, prs Dari, ps Pashto,
pt Portuguese, ro Romanian, ru Russian, sa Sanskrit, sd Sindhi, si Sinhala, sk Slovak, sl Slovenian,
sn Shona, so Somali, sq Albanian, sr Serbian, su Sundanese, sv Swedish, sw Swahili, ta Tamil,
te Telugu, tg Tajik, th Thai, tk Turkmen, tl Tagalog, tr Turkish, tt Tatar, uk Ukrainian, ur Urdu,
uz Uzbek, vi Vietnamese, yi Yiddish, yo Yoruba, yue Cantonese, zh Mandarin
"""
NAMES = {code: name for code, _, name in (e.strip().partition(" ") for e in _TABLE.split(","))}
_OTHER_SPELLINGS = {
    "en": "eng",
    "es": "spa español espanol castilian",
    "zh": "zho chi cmn chinese",
    "ar": "ara",
    "ur": "urd",
    "fa": "fas per farsi",
    "ps": "pus pushto pashtu",
    "jw": "jv",
    "no": "nb",
    "tl": "fil filipino",
}
_CODES = (
    {code: code for code in NAMES}
    | {name.casefold(): code for code, name in NAMES.items()}
    | {other: code for code, others in _OTHER_SPELLINGS.items() for other in others.split()}
)


def language_name(code: str) -> str:
    return NAMES.get(code) or _other_languages().get(code, code)


@cache
def _other_languages() -> dict[str, str]:
    """Those that Whisper lacks, for which an administrator can bring a model."""
    from babel import Locale

    names = {str(code): str(name) for code, name in Locale("en").languages.items()}
    return {code: names[code] for code in names if code.isalpha() and code not in NO_LANGUAGE}


def find_language(text: str) -> str | None:
    """The code for `es`, `es-MX`, `zh_CN`, `Spanish` and the like."""
    tag = text.strip().casefold().replace("_", "-")
    return "prs" if tag == "fa-af" else _CODES.get(tag.partition("-")[0])


def chosen_language(text: str) -> str | None:
    """The language that an uploader asked for, or None to detect it."""
    if text.strip().casefold() in ("", "auto", "detect"):
        return None
    if code := find_language(text):
        return code
    if (code := text.strip().casefold()) in _other_languages():
        return code
    raise BadInputError(
        f"'{text[:40]}' is not a language that Haystack knows. "
        "Give a code such as es, zh or ar, or leave it out to detect the language."
    )
