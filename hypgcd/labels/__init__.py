"""Labels from any tool's file, from folders or from keywords, joined to the images."""

from hypgcd.labels.boxes import read_boxes
from hypgcd.labels.matching import match_paths
from hypgcd.labels.names import (
    heading,
    label_key,
    merge_labels,
    names_an_image,
    plain_label,
    some,
    tidy,
)
from hypgcd.labels.plain import GROUP_HEADINGS, PREDICTION_COLUMNS, own_columns
from hypgcd.labels.positions import ROW_COLUMN, array_labels
from hypgcd.labels.reading import Labels, label_files, label_rows, read_labels, read_row_labels
from hypgcd.labels.sheets import WHOLE, Box, LabelOptions, Sheet
from hypgcd.labels.tables import Columns, plain_columns, read_table, write_table

__all__ = [
    "GROUP_HEADINGS",
    "PREDICTION_COLUMNS",
    "ROW_COLUMN",
    "WHOLE",
    "Box",
    "Columns",
    "LabelOptions",
    "Labels",
    "Sheet",
    "array_labels",
    "heading",
    "label_files",
    "label_key",
    "label_rows",
    "match_paths",
    "merge_labels",
    "names_an_image",
    "own_columns",
    "plain_columns",
    "plain_label",
    "read_boxes",
    "read_labels",
    "read_row_labels",
    "read_table",
    "some",
    "tidy",
    "write_table",
]
