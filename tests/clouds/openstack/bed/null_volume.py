"""A Cinder back end that stores nothing and connects to nothing."""

from cinder.volume import driver


class NullDriver(driver.VolumeDriver):
    def _nothing(self, *args, **kwargs):
        return None

    check_for_setup_error = create_volume = delete_volume = extend_volume = _nothing
    create_snapshot = delete_snapshot = create_volume_from_snapshot = _nothing
    create_cloned_volume = copy_image_to_volume = copy_volume_to_image = _nothing
    create_export = ensure_export = remove_export = terminate_connection = _nothing

    def clone_image(self, *args, **kwargs):
        return None, True

    def initialize_connection(self, *args, **kwargs):
        return {"driver_volume_type": "fake", "data": {}}

    def get_volume_stats(self, refresh=False):
        return {
            "volume_backend_name": "null",
            "vendor_name": "bed",
            "driver_version": "1",
            "storage_protocol": "fake",
            "total_capacity_gb": 10**6,
            "free_capacity_gb": 10**6,
            "reserved_percentage": 0,
        }
