"""The encoding of a file that declares none and is no UTF-8. `benchmarks/encoding_guesses.py` measures it.

charset-normalizer tells scripts apart well, but not the encodings of one script: it takes French for
Czech, and short Japanese for Korean. So it is offered only the encodings in which the text is spelt
with the letters of a language that uses them.
"""

import re
from collections.abc import Iterable

_HAN, _KANA, _CYRILLIC = "\u4e00-\u9fff々", "ぁ-ヾ", "а-џґ"
_WESTERN = ("àâæçéèêëîïôœùûü", "äöüßé", "áéíñóúüºª", "áàâãçéêíóôõúºª", "àçèéìíïòóùúü", "åäæöøé", "áæðéíóöúýþ")
_CENTRAL_EUROPEAN = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
# For each candidate, the non-ASCII letters of each language that is written in it.
_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL_EUROPEAN,
    "iso8859_2": _CENTRAL_EUROPEAN,
    "cp1254": ("âçğıîöşûü",),
    "cp1257": ("āčēģīķļņšūž", "ąčęėįšųūž"),
    "cp1251": (_CYRILLIC,),
    "koi8_r": (_CYRILLIC,),
    "cp1253": ("ά-ώ",),
    "cp1255": ("א-ת",),
    "cp1256": ("\u0621-\u06d2",),
    "cp932": (f"{_HAN}{_KANA}ａ-ｚ",),
    "euc_jis_2004": (f"{_HAN}{_KANA}ａ-ｚ",),
    "cp949": ("가-힣",),
    "gb18030": (_HAN,),
    "cp950": (_HAN,),
}  # fmt: skip
LATIN = ("cp1252", "cp1250", "iso8859_2", "cp1254", "cp1257")

_SAMPLE_BYTES = 20_000
_WORD = re.compile(rb"(?<![^<>\s])[^<>\s\x80-\xff]*+[\x80-\xff][^<>\s]*+")
# Letters, and the rare signs that a wrong reading makes of letters; not the signs of any language.
_LETTER = re.compile(
    r"[^\x00-\x7f\xa0¡£¥§©«\xad®°±´µ·»¼½¾¿×÷\u200b-’“-„•…€-⓿■-⟿\u3000-〄〆-〿・！-＠［-｀｛-～]"
)
# What Latin text hardly has: a run of accented letters and signs, or a sign inside a word.
_NOT_LATIN = re.compile(
    r"(?:([^\x00-\x7f\xa0])(?!\1)){3}[^\x00-\x7f\xa0]|[a-z][¡-¬¯-³¶¸¹¼-¿][a-z]|[ƒ‚ˆ‰˜]\S|¡[¢-¾]"
)
_ODD_RUN = re.compile(rb"(?<![\x80-\xff])(?:[\x80-\xff]{2})*+[\x80-\xff]")
_SHORT_SAMPLE = 12
_MIN_FIT = 0.9
# With fewer letters than this, Western names and loan words can spell another alphabet by chance.
_MIN_LETTERS = 8


def sample_of(blocks: Iterable[bytes]) -> bytes:
    """The first words that are not ASCII; markup would only drown them."""
    words: list[bytes] = []
    size, rest = 0, b""
    for block in blocks:
        data = rest + block
        end = max(data.rfind(b"\n"), data.rfind(b">"), data.rfind(b" ")) + 1 or len(data)
        data, rest = data[:end], data[end:]
        for word in () if data.isascii() else _WORD.findall(data):
            words.append(word)
            size += len(word)
            if size > _SAMPLE_BYTES:
                return b" ".join(words)
    return b" ".join(words + _WORD.findall(rest))


def likely_encodings(sample: bytes) -> list[str]:
    """One encoding if the sample is clear; else all that fit it equally, which may be none."""
    words = sample.split()
    if 2 * sum("\ufffd" not in word.decode(errors="replace") for word in words) >= len(words):
        return ["utf-8"]  # damaged, or mixed with another encoding
    readings: dict[str, str] = {}
    for encoding in _ALPHABETS:
        try:
            readings[encoding] = sample.decode(encoding)
        except UnicodeDecodeError:
            continue
    # Big5 has a pair with an ASCII byte every few characters; without any, this is an EUC encoding.
    if len(sample) > _SHORT_SAMPLE and not _ODD_RUN.search(sample):
        readings.pop("cp950", None)
    fits = {encoding: _fit(encoding, text) for encoding, text in readings.items()}
    if fits.get("cp1252") == 1 or _is_latin(readings.get("cp1252")):
        best_latin = max(fits.get(encoding, 0) for encoding in LATIN)
        few = len(_LETTER.findall(readings["cp1252"])) < _MIN_LETTERS
        if few or best_latin < 0.97 or fits["cp1252"] > best_latin - 0.03:
            return ["cp1252"]
    if latin := [each for each in LATIN[1:] if _is_latin(readings.get(each)) and fits[each] >= _MIN_FIT]:
        if len(_LETTER.findall(readings[latin[0]])) < _MIN_LETTERS:
            return []
        best = max(fits[each] for each in latin)
        return list({readings[each]: each for each in reversed(latin) if fits[each] == best}.values())
    return _ranked(sample, [each for each, fit in fits.items() if fit >= _MIN_FIT and each not in LATIN])


def _is_latin(text: str | None) -> bool:
    words = (text or "").split(" ")
    return text is not None and sum(bool(_NOT_LATIN.search(word)) for word in words) <= len(words) // 5


def _fit(encoding: str, text: str) -> float:
    """The share of the non-ASCII letters that one language accounts for."""
    letters = "".join(_LETTER.findall(text)).replace("İ", "ı").lower()
    return max(len(re.findall(f"[{alphabet}]", letters)) for alphabet in _ALPHABETS[encoding]) / (
        len(letters) or 1
    )


def _ranked(sample: bytes, candidates: list[str]) -> list[str]:
    if not candidates:
        return []
    from charset_normalizer import from_bytes

    matches = list(
        from_bytes(sample, 1, len(sample), 0.3, candidates, preemptive_behaviour=False, enable_fallback=False)
    )
    return [
        match.encoding
        for match in matches
        if match.chaos < matches[0].chaos + 0.03 and match.coherence > matches[0].coherence - 0.1
    ]
