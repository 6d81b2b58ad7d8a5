"""MicroPython's `network`. Every interface connects at once, for as long as the link is up."""

from dataclasses import dataclass, field
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.net import link_is_up
from host_sim.builtin.net.lines import CLIENT
from host_sim.emulator.context import running
from host_sim.emulator.timeline import MILLISECOND

__all__ = ["AP_IF", "LAN", "STA_IF", "WINC", "WLAN", "country", "hostname"]
__all__ += ["STAT_CONNECTING", "STAT_GOT_IP", "STAT_IDLE"]
__all__ += ["STAT_CONNECT_FAIL", "STAT_NO_AP_FOUND", "STAT_WRONG_PASSWORD"]

STA_IF, AP_IF = 0, 1
STAT_IDLE, STAT_CONNECTING, STAT_GOT_IP = 0, 1, 3
STAT_CONNECT_FAIL, STAT_NO_AP_FOUND, STAT_WRONG_PASSWORD = -1, -2, -3

_MAC = bytes.fromhex("020000000001")  # a locally administered one
_RSSI = -50  # dBm
_WINC_VERSIONS = (19, 7, 6, 19, 3, 0, 0)
_ADDRESS, _MASK, _ROUTER = "192.168.1.100", "255.255.255.0", "192.168.1.1"


@dataclass
class _Interface:
    """Every object for one interface shares this."""

    active: bool = False
    joined: bool = False
    settings: dict[str, Any] = field(default_factory=lambda: {"mac": _MAC, "channel": 1})


class WLAN(Emulated):
    """Wi-Fi. The name of the network is recorded, and its key never is."""

    IF_STA, IF_AP = STA_IF, AP_IF
    OPEN, WEP, WPA_PSK = SEC_OPEN, SEC_WEP, SEC_WPA_WPA2 = range(3)
    PM_NONE, PM_PERFORMANCE, PM_POWERSAVE = range(3)

    def __init__(self, interface: int = STA_IF) -> None:
        self._needs_joining = interface == STA_IF
        key = "network", type(self).__name__, interface
        self._state: _Interface = running().registers.setdefault(key, _Interface())

    def active(self, is_active: object = None) -> bool:
        """Switch it on or off, or with no argument ask."""
        if is_active is not None:
            self._state.active = bool(is_active)
            if not is_active:
                self.disconnect()
        return self._state.active

    def connect(self, ssid: str = "", *secrets: object, **options: object) -> None:
        """Join a network. After a dropped link it joins again by itself."""
        self._state.active = self._state.joined = True
        self.config(ssid=ssid)
        running().peripherals.record("wifi", ssid, "connect")

    def disconnect(self) -> None:
        """Leave the network."""
        if self._state.joined:
            self._state.joined = False
            running().peripherals.record("wifi", self.config("ssid"), "disconnect")

    def deinit(self) -> None:
        """Switch it off."""
        self.active(False)

    def isconnected(self) -> bool:
        """Whether it has joined, and the link is up."""
        running().timeline.poll()
        wanted = self._state.joined if self._needs_joining else self._state.active
        return wanted and link_is_up()

    def status(self, param: str | None = None) -> Any:
        """One of the STAT numbers, or "rssi", or an access point's "stations"."""
        if param is not None:
            return [] if param == "stations" else _RSSI
        if self.isconnected():
            return STAT_GOT_IP
        return STAT_CONNECTING if self._state.joined else STAT_IDLE

    def scan(self) -> list[tuple[Any, ...]]:
        """The networks in reach: those that a test has supplied, or none."""
        return list(running().peripherals.latest("scan", None, []))

    def ifconfig(self, config: object = None) -> tuple[str, str, str, str]:
        """The address, mask, gateway and name server. Others are accepted, and change nothing."""
        return "127.0.0.1" if running().network else _ADDRESS, _MASK, _ROUTER, _ROUTER

    def ipconfig(self, param: str | None = None, **settings: object) -> Any:
        """As `ifconfig`, a part at a time."""
        address, mask, gateway, _ = self.ifconfig()
        parts = {None: None, "addr4": (address, mask), "gw4": gateway, "has_dhcp4": True}
        if param not in parts:
            raise ValueError("unexpected key")
        return parts[param]

    def config(self, param: str | None = None, **settings: object) -> Any:
        """Remember settings, or give one back."""
        self._state.settings.update(settings)
        if param is None:
            return None
        known = self._state.settings
        name = known.get("ssid", known.get("essid", ""))
        known = {"ssid": name, "essid": name, "hostname": hostname()} | known
        if param not in known:
            raise ValueError("unknown config param")
        return known[param]


class LAN(WLAN):
    """Ethernet, whose cable is plugged in."""

    def __init__(self, *wiring: object, **options: object) -> None:
        super().__init__()
        self._needs_joining = False


class WINC(WLAN):
    """The Wi-Fi shield of older OpenMV cameras."""

    MODE_STA, MODE_AP = STA_IF, AP_IF

    def __init__(self, mode: int = MODE_STA) -> None:
        super().__init__(mode)
        self.active(True)

    start_ap = WLAN.connect

    def rssi(self) -> int:
        """The signal's strength."""
        return _RSSI

    def netinfo(self) -> list[object]:
        """The signal's strength, the security, the network's name, and the two addresses."""
        return [_RSSI, self.WPA_PSK, self.config("ssid"), _MAC.hex(":"), self.ifconfig()[0]]

    def fw_version(self) -> tuple[int, ...]:
        """Of the shield's firmware, of its driver and of its chip."""
        return _WINC_VERSIONS

    def connected_sta(self) -> list[str]:
        """The address of an access point's client, who is there while the link is up."""
        return [CLIENT[0]] if link_is_up() else []

    def wait_for_sta(self, timeout: int) -> list[str]:
        """As `connected_sta`, waiting up to so many ms; with -1, for ever."""
        running().timeline.wait(link_is_up, None if timeout < 0 else timeout * MILLISECOND)
        return self.connected_sta()


def hostname(name: str | None = None) -> str:
    """Remember the board's name, and give it."""
    return _setting("network.hostname", name, "mlcam")


def country(code: str | None = None) -> str:
    """Remember whose radio rules apply, and give that."""
    return _setting("network.country", code, "XX")


def _setting(key: str, value: str | None, default: str) -> str:
    if value is not None:
        running().registers[key] = value
    return running().registers.get(key, default)
