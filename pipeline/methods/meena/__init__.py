from pipeline.methods.method import Method

METHODS: tuple[Method, ...] = ()
