"""Whether each antibody works in each batch. Presets, the check, trust, WNN and the report all ask here."""

from .verdicts import DEAD, FAINT, NO_POSITIVES, SUSPECT, VERDICTS, WORKS, Antibodies, check_antibodies
