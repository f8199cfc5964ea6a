INSTALLED_APPS = ["saliency_web"]
SECRET_KEY = "unset"
