"""The steps that every import shares: preview an upload, accept the preview, discard the upload."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Concatenate, Generic, TypeVar

from django.db import transaction
from pydantic import TypeAdapter, ValidationError

from annotation.imports import uploads
from annotation.jobs.kinds import JobKind, job_handler
from annotation.jobs.progress import Progress
from annotation.jobs.queues import Queue
from annotation.models import Job, Project, Upload
from pipeline.errors import InputError

Options = TypeVar("Options")
Preview = TypeVar("Preview")
Stored = TypeVar("Stored")

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass(frozen=True)
class WaitingUpload(Generic[Options, Preview]):
    """An upload as a page shows it, with the options of its latest job and its preview."""

    upload: Upload
    options: Options | None
    preview: Preview | None


@dataclass(frozen=True)
class Importer(Generic[Options, Preview]):
    """One kind of import: scenes, answers, fixations or maps.

    `options_type` is a dataclass that says how to read the files (or NoneType), and is stored in
    the job's arguments. `preview_type` is a dataclass that says what accepting would add, and is
    stored in `Upload.preview`. Both outlive an upgrade, so a new field of either needs a default.
    `no_preview` is the error message for an upload that has no preview yet.

    An importer's module makes one instance, and decorates the function that builds its preview
    with `preview_job` and the one that stores its data with `import_job`. Both functions take
    `(progress, upload, options)`, and then any further arguments that the job was started with.
    """

    purpose: Upload.Purpose
    options_type: type[Options]
    preview_type: type[Preview]
    no_preview: str

    def preview_job(
        self, name: str, queue: Queue
    ) -> Callable[[Callable[Concatenate[Progress, Upload, Options, ...], Preview]], JobKind]:
        """Registers a job that calls the function and stores the preview that it returns."""

        def register(build_preview: Callable[..., Preview]) -> JobKind:
            @job_handler(name, queue)
            def run(
                progress: Progress,
                project: Project,
                upload_id: int,
                options: Any = None,
                **more: Any,
            ) -> None:
                upload = project.uploads.get(pk=upload_id)
                preview = build_preview(progress, upload, self._job_options(options), **more)
                self.store_preview(upload, preview)

            return run

        return register

    def import_job(
        self, name: str, queue: Queue
    ) -> Callable[[Callable[Concatenate[Progress, Upload, Options, ...], str]], JobKind]:
        """Registers a job that calls the function, discards the upload and reports its message.

        After a crash the job runs again. A function that is not safe to run twice therefore
        discards the upload itself, in the transaction that stores its data.
        """

        def register(store: Callable[..., str]) -> JobKind:
            @job_handler(name, queue)
            def run(
                progress: Progress, project: Project, upload_id: int, options: Any, **more: Any
            ) -> str:
                upload = project.uploads.filter(pk=upload_id).first()
                if upload is None:  # an earlier attempt crashed after it had discarded the upload
                    return f"The {self.purpose} were imported."
                message = store(progress, upload, self._job_options(options), **more)
                if upload.pk:
                    uploads.discard(upload)
                return message

            return run

        return register

    def require_purpose(self, upload: Upload) -> None:
        """Refuses an upload that was made for another kind of import."""
        if upload.purpose != self.purpose:
            raise InputError(f"{upload.name} was sent as {upload.purpose}, not as {self.purpose}.")

    def start_preview(
        self, upload: Upload, kind: JobKind, title: str, options: Options, **more: object
    ) -> Job:
        """Queues a preview job, if the upload was made for this kind of import."""
        self.require_purpose(upload)
        return self.start_job(upload, kind, title, options, **more)

    @transaction.atomic
    def start_job(
        self, upload: Upload, kind: JobKind, title: str, options: Options, **more: object
    ) -> Job:
        """Queues a job on the upload, in place of its previous job and preview."""
        upload.refresh_from_db(fields=["job"])  # a second click may have come first
        uploads.require_idle(upload)
        if upload.job:
            upload.job.delete()
        if options is not None:
            more["options"] = _to_json(options)
        upload.job = kind.start(upload.project, title, upload_id=upload.pk, **more)
        upload.preview = None
        upload.save(update_fields=["job", "preview"])
        return upload.job

    def store_preview(self, upload: Upload, preview: Preview) -> None:
        Upload.objects.filter(pk=upload.pk).update(preview=_to_json(preview))

    def preview_of(self, upload: Upload) -> Preview | None:
        """Returns the upload's preview, or None if it has none that fits `preview_type`.

        The upload's purpose is not checked: version 0.1.0 left it at "scenes" when pairing maps.
        """
        return _from_json(self.preview_type, upload.preview)

    def options_of(self, upload: Upload) -> Options | None:
        """Returns the options of the upload's latest job, or None if it has no job."""
        arguments = upload.job.arguments if upload.job else {}
        return _from_json(self.options_type, arguments.get("options"))

    def preview_to_accept(self, upload: Upload) -> Preview:
        """Reloads the upload and returns its preview. Call it in the accepting transaction."""
        try:
            upload.refresh_from_db()
        except Upload.DoesNotExist:  # a second click, after the first has imported it
            raise InputError(self.no_preview) from None
        if (preview := self.preview_of(upload)) is None:
            raise InputError(self.no_preview)
        return preview

    def waiting(self, project: Project) -> list[WaitingUpload[Options, Preview]]:
        """Returns the project's uploads for this kind of import, newest first."""
        found = project.uploads.filter(purpose=self.purpose).select_related("job")
        return [WaitingUpload(each, self.options_of(each), self.preview_of(each)) for each in found]

    def _job_options(self, stored: Any) -> Options:
        try:
            return _adapter(self.options_type).validate_python(stored)
        except ValidationError:
            raise InputError(
                "These options come from an earlier version: preview the files again."
            ) from None


def _to_json(instance: Any) -> dict[str, Any]:
    return asdict(instance)


def _from_json(dataclass_type: type[Stored], stored: Any) -> Stored | None:
    try:
        return _adapter(dataclass_type).validate_python(stored)
    except ValidationError:
        return None
