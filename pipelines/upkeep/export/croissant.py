"""An export's metadata in MLCommons' Croissant 1.0, which dataset search engines and `mlcroissant` read."""

from typing import Any

import pyarrow as pa

from pipelines.store.exports import SHARDS
from pipelines.store.files import file_digest
from pipelines.upkeep.export.card import TITLE, headline
from pipelines.upkeep.export.contents import IMAGE, Contents
from pipelines.upkeep.export.formats import PARQUET, Format
from pipelines.vocabulary.schema import VocabularyTable

CROISSANT = "croissant.json"
TERMS = """citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5
parentField path recordSet references regex repeated replace samplingRate separator source subField transform"""
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "equivalentProperty": "cr:equivalentProperty",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in TERMS.split()},
}
TYPES = {
    pa.types.is_boolean: "sc:Boolean",
    pa.types.is_integer: "sc:Integer",
    pa.types.is_floating: "sc:Float",
    pa.types.is_timestamp: "sc:DateTime",
    pa.types.is_struct: "sc:ImageObject",
}


def croissant(contents: Contents, form: Format) -> dict[str, Any]:
    """Croissant has no words for the samples of a WebDataset, so those shards are listed as files alone."""
    dataset, vocabulary = contents.dataset, VocabularyTable(contents.dataset)
    stored = pa.schema(field for field in vocabulary.schema if field.name in vocabulary.stored_columns())
    recipes = [_record_set("recipes", contents.schema, {"fileSet": {"@id": "shards"}})] if form is PARQUET else []
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": TITLE,
        "description": headline(contents),
        "version": f"1.0.0+{dataset.key}",
        "datePublished": dataset.created[:10],
        "citeAs": f"{TITLE}, version {dataset.key}, {dataset.created[:4]}.",
        "license": sorted({licence or "unknown" for _, licence in contents.licences}),
        "isBasedOn": sorted({source for source, _ in contents.licences}),
        "inLanguage": sorted(set(filter(None, contents.column("language")))),
        "distribution": [
            {
                **_node("FileSet", "shards"),
                "includes": f"{SHARDS}/*.{form.ending}",
                "encodingFormat": form.media_type,
            },
            {
                **_node("FileObject", vocabulary.file),
                "contentUrl": vocabulary.file,
                "encodingFormat": PARQUET.media_type,
                "sha256": file_digest(vocabulary.path),
            },
        ],
        "recordSet": [*recipes, _record_set("vocabulary", stored, {"fileObject": {"@id": vocabulary.file}})],
    }


def _node(kind: str, name: str) -> dict[str, Any]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name}


def _record_set(name: str, schema: pa.Schema, files: dict[str, Any]) -> dict[str, Any]:
    fields = [_field(name, field, files) for field in schema]
    return {**_node("RecordSet", name), "key": {"@id": f"{name}/id"}, "field": fields}


def _field(records: str, field: pa.Field, files: dict[str, Any]) -> dict[str, Any]:
    is_list = pa.types.is_list(field.type) or pa.types.is_fixed_size_list(field.type)
    kind = field.type.value_type if is_list else field.type
    part = {"transform": {"jsonPath": "bytes"}} if field.name == IMAGE.name else {}
    return {
        **_node("Field", f"{records}/{field.name}"),
        "description": field.metadata[b"description"].decode(),
        "dataType": next((name for fits, name in TYPES.items() if fits(kind)), "sc:Text"),
        "repeated": is_list,
        "source": {**files, "extract": {"column": field.name}, **part},
    }
