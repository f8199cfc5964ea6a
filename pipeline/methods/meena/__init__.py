from pipeline.methods.method import Method

SUPERPIXELS = 400

METHODS: tuple[Method, ...] = ()
