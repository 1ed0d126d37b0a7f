"""Finds lines of text in a picture, and reads those in Latin, Chinese or Japanese script."""

from importlib.metadata import version

from rapidocr import RapidOCR

from decoder import cores
from decoder.protocol import PictureLine, PictureText

DETECTION_SIDE = 1440
# A turn on the cores should be short, and a page can have hundreds of lines.
LINES_PER_TURN = 8


class PictureEngine:
    def __init__(self, threads: int) -> None:
        self._ocr = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Det.limit_side_len": DETECTION_SIDE,
                "Rec.rec_batch_num": 1,
                "EngineConfig.onnxruntime.intra_op_num_threads": threads,
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            }
        )
        self._name = f"{self._ocr.cfg.Rec.ocr_version.value} (RapidOCR {version('rapidocr')})"

    def read(self, encoded: bytes) -> PictureText:
        """Lines in other scripts are returned too, with little or no confidence."""
        picture, lines = self._ocr.load_img(encoded), []
        with cores.turn():
            boxes = self._ocr(picture, use_det=True, use_cls=False, use_rec=False).boxes
        for first in range(0, 0 if boxes is None else len(boxes), LINES_PER_TURN):
            some = boxes[first : first + LINES_PER_TURN]
            with cores.turn():
                read = self._ocr.recognize_txt(self._ocr.crop_text_regions(picture, some))
            lines += [
                PictureLine(corners=box.tolist(), text=text.strip(), confidence=confidence)
                for box, text, confidence in zip(some, read.txts, read.scores, strict=True)
            ]
        return PictureText(model=self._name, lines=lines)
