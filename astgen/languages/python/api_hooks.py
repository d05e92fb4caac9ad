"""The hooks that an API adds to those of a context: base classes and abstract methods."""

from astgen.errors import IllegalActionError
from astgen.languages.python.inference import Inference
from astgen.languages.python.inference_hooks import with_checks, with_inference
from astgen.languages.python.scopes import PythonSite
from astgen.transition import Constraints


def add_api_hooks(constraints: Constraints) -> None:
    @constraints.on("fill", "ClassDef.bases")
    @with_checks
    def check_base(site: PythonSite, inference: Inference) -> None:
        inference.check_defined(site.value)

    @constraints.on("begin", "ClassDef.body")
    @with_inference
    def record_base(site: PythonSite, inference: Inference) -> None:
        environment = inference.environment
        _name, _type_parameters, bases, _keywords = site.siblings
        if len(bases) == 1:
            base = Inference(environment.leave_namespace(), inference.region).try_infer(*bases)
            if base.kind == "class" and base.members:
                namespace = environment.namespaces[-1]._replace(base=base.members.create_instance())
                inference.environment = environment.replace_namespace(namespace)

    def check_abstract_methods(site: PythonSite) -> None:
        namespace = site.facts.environment.namespaces[-1]
        for name in namespace.base.abstract_methods:
            if name not in namespace.variables:
                raise IllegalActionError(f"the subclass of {namespace.base.name} lacks the abstract method {name!r}")

    # It runs first, since the other hooks leave the namespace of the class.
    constraints.hooks["end", "ClassDef.body"].insert(0, check_abstract_methods)
