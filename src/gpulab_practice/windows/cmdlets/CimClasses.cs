using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Management.Automation;
using System.Runtime.InteropServices;
using static Practice.Machine;

namespace Practice;

/// <summary>The WMI classes of a Chinese Windows 10, as far as they are played.</summary>
static class CimClasses
{
    public const int FirstLogonProcess = 90000;
    const string Instance = @"\4&2283F625&0&";

    /// <summary>Null for a class that the namespace lacks.</summary>
    public static List<PSObject> Instances(string space, string name) => (space + ":" + name) switch
    {
        "root/cimv2:win32_operatingsystem" => OperatingSystem(),
        "root/cimv2:win32_computersystem" => ComputerSystem(),
        "root/cimv2:win32_pnpentity" => Devices(),
        "root/cimv2:win32_videocontroller" => VideoControllers(),
        "root/cimv2:win32_logicaldisk" => Disks(),
        "root/cimv2:win32_process" => Processes(),
        "root/cimv2:win32_networkadapterconfiguration" => Adapters(),
        "root/cimv2:win32_service" => Services(),
        "root/securitycenter2:antivirusproduct" => Antivirus(),
        "root/standardcimv2/embedded:uwf_filter" when Pc["write_filter"] != "" =>
            [Row("CurrentEnabled", Is("write_filter"), "NextEnabled", Is("write_filter"))],
        _ => null,
    };

    public static bool HasNamespace(string space) => space is "root/cimv2" or "root/securitycenter2"
        || (space == "root/standardcimv2/embedded" && Pc["write_filter"] != "");

    static List<PSObject> OperatingSystem() =>
    [
        Row("LastBootUpTime", DateTime.UnixEpoch.AddMilliseconds(long.Parse(Pc["booted_ms"])).ToLocalTime(),
            "BuildNumber", Pc["build"], "Version", "10.0." + Pc["build"], "Caption", "Microsoft Windows 10 专业版",
            "TotalVisibleMemorySize", ulong.Parse(Pc["memory_mb"]) * 1024, "OperatingSystemSKU", 48u,
            "SizeStoredInPagingFiles", ulong.Parse(Pc["page_file_mb"]) * 1024),
    ];

    static List<PSObject> ComputerSystem() =>
    [
        Row("Name", Pc["name"], "UserName", List("users") is [var first, ..] ? Qualified(first) : null,
            "PCSystemType", (ushort)(Cards().Exists(card => card["kind"] == "notebook") ? 2 : 1),
            "AutomaticManagedPagefile", Is("automatic_page_file"), "PartOfDomain", Is("in_domain")),
    ];

    public static string Qualified(string user) => user.Contains('\\') ? user : Pc["name"] + @"\" + user;

    static List<Dictionary<string, string>> Cards()
    {
        var cards = new List<Dictionary<string, string>>();
        while (Hardware("card" + cards.Count) is { Count: > 0 } card)
        {
            card["slot"] = (8 + cards.Count).ToString("X4");
            cards.Add(card);
        }
        return cards;
    }

    static string Driver => Hardware("driver").GetValueOrDefault("active", "");

    /// <summary>A driver binds only to the cards that it knows.</summary>
    static bool HasDriver(Dictionary<string, string> card)
    {
        static int Number(string version) => int.Parse(version.Replace(".", ""));
        string last = card.GetValueOrDefault("last_driver", "");
        return Driver != "" && Number(Driver) >= Number(card["first_driver"])
            && (last == "" || Number(Driver) <= Number(last));
    }

    static string DeviceId(string device, string slot) =>
        @"PCI\VEN_10DE&DEV_" + device.ToUpperInvariant() + "&SUBSYS_11C01028&REV_A1" + Instance + slot;

    static PSObject Device(string id, string pciClass, string name, uint problem, string service)
    {
        string vendor = id[..12], device = id[..21];
        string[] compatible =
        [
            device + "&REV_A1", device, vendor + "&CC_" + pciClass + "00", vendor + "&CC_" + pciClass, vendor,
            @"PCI\CC_" + pciClass + "00", @"PCI\CC_" + pciClass,
        ];
        return Row("PNPDeviceID", id, "DeviceID", id, "CompatibleID", compatible, "Name", name,
            "ConfigManagerErrorCode", problem, "Service", service);
    }

    const string IntelGraphics = @"PCI\VEN_8086&DEV_1916&SUBSYS_06B21028&REV_07\3&11583659&0&10";

    static List<PSObject> Devices()
    {
        List<PSObject> rows = [Device(IntelGraphics, "0300", "Intel(R) HD Graphics 520", 0, "igfx")];
        foreach (var card in Cards())
        {
            bool notebook = card["kind"] == "notebook", driven = HasDriver(card);
            uint problem = uint.Parse(card.GetValueOrDefault("problem", "0"));
            if (!notebook)
                rows.Add(Device(DeviceId("0FB9", "01" + card["slot"][2..]), "0403", "High Definition Audio 控制器", 0, "HDAudBus"));
            rows.Add(Device(DeviceId(card["id"][5..], card["slot"]), notebook ? "0302" : "0300",
                driven ? card["name"] : notebook ? "3D 视频控制器" : "Microsoft 基本显示适配器",
                problem != 0 || driven ? problem : 28, driven ? "nvlddmkm" : notebook ? null : "BasicDisplay"));
        }
        return rows;
    }

    static List<PSObject> VideoControllers()
    {
        static PSObject Controller(string id, string name, string version, string maker) =>
            Row("PNPDeviceID", id, "Name", name, "DriverVersion", version, "AdapterCompatibility", maker);
        List<PSObject> rows = [Controller(IntelGraphics, "Intel(R) HD Graphics 520", "31.0.101.2111", "Intel Corporation")];
        foreach (var card in Cards())
        {
            string id = DeviceId(card["id"][5..], card["slot"]), digits = Driver.Replace(".", "");
            if (HasDriver(card)) rows.Add(Controller(id, card["name"], "32.0.1" + digits[0] + "." + digits[1..], "NVIDIA"));
            else if (card["kind"] != "notebook") rows.Add(Controller(id, "Microsoft 基本显示适配器", "10.0.19041.3636", "(标准显示卡类型)"));
        }
        return rows;
    }

    static List<PSObject> Disks() =>
    [
        Row("DeviceID", "C:", "DriveType", 3u, "FreeSpace", ulong.Parse(Pc["free_bytes"]), "Size", 512ul << 30),
        Row("DeviceID", "E:", "DriveType", 5u, "FreeSpace", null, "Size", null),
    ];

    [DllImport("kernel32")] static extern IntPtr OpenProcess(int access, int inherit, int id);
    [DllImport("kernel32")] static extern int CloseHandle(IntPtr handle);
    [DllImport("kernel32", CharSet = CharSet.Unicode)]
    static extern int QueryFullProcessImageNameW(IntPtr process, int flags, [Out] char[] name, ref int size);

    static string ExecutableOf(int id)
    {
        var name = new char[1024];
        int size = name.Length;
        IntPtr process = OpenProcess(0x1000, 0, id);
        bool found = QueryFullProcessImageNameW(process, 0, name, ref size) != 0;
        CloseHandle(process);
        return found ? new string(name, 0, size) : null;
    }

    [DllImport("kernel32")]
    static extern int GetProcessTimes(IntPtr process, out long created, out long ended, out long kernel, out long user);
    [DllImport("kernel32")] static extern int GetProcessIoCounters(IntPtr process, [Out] long[] counters);
    [DllImport("ntdll")]
    static extern int NtQueryInformationProcess(IntPtr process, int kind, [Out] long[] basic, int size, IntPtr returned);

    static List<PSObject> Processes()
    {
        static PSObject One(string name, string path, int id, int session)
        {
            long[] io = new long[6], basic = new long[6]; // IO_COUNTERS and PROCESS_BASIC_INFORMATION
            long created = 0, kernel = 0, user = 0;
            IntPtr process = OpenProcess(0x1000, 0, id);
            if (process != IntPtr.Zero)
            {
                if (GetProcessTimes(process, out created, out _, out kernel, out user) == 0) created = kernel = user = 0;
                GetProcessIoCounters(process, io);
                NtQueryInformationProcess(process, 0, basic, 48, IntPtr.Zero);
                CloseHandle(process);
            }
            // Soon after a boot, Wine may give a time that is no date.
            if (created > DateTime.UtcNow.AddDays(1).ToFileTimeUtc()) created = 0;
            return Row("Name", name, "ExecutablePath", path, "ProcessId", (uint)id, "SessionId", (uint)session,
                "ParentProcessId", (uint)basic[5], "CreationDate", created > 0 ? (object)DateTime.FromFileTime(created) : null,
                "KernelModeTime", (ulong)kernel, "UserModeTime", (ulong)user, "WriteTransferCount", (ulong)io[4]);
        }
        List<PSObject> rows = [One("System", null, 4, 0)];
        foreach (var process in Process.GetProcesses())
            if (process.ProcessName != "explorer") // Wine's own, which is nobody's desktop.
                rows.Add(One(process.ProcessName + ".exe", ExecutableOf(process.Id), process.Id, 0));
        for (int i = 0; i < List("users").Length; i++)
            rows.Add(One("explorer.exe", @"C:\Windows\Explorer.EXE", FirstLogonProcess + i, i + 1));
        return rows;
    }

    static List<PSObject> Adapters() =>
    [
        Row("MACAddress", null, "IPAddress", null, "IPEnabled", false),
        Row("MACAddress", Pc["mac"].ToUpperInvariant(), "IPAddress", new[] { "127.0.0.1", "fe80::1" }, "IPEnabled", true),
    ];

    static List<PSObject> Services()
    {
        List<PSObject> rows = [Row("Name", "wuauserv", "State", "Stopped")];
        foreach (string name in (string[])["WinRM", "Schedule", "Winmgmt", .. List("services")])
            rows.Add(Row("Name", name, "State", "Running"));
        return rows;
    }

    static List<PSObject> Antivirus() => [.. Array.ConvertAll(List("antivirus"), name => Row("displayName", name))];
}
