using System;
using System.Collections.Generic;
using System.IO;
using System.Management.Automation;
using System.Text.RegularExpressions;

namespace Practice;

/// <summary>A security descriptor as SDDL. A part that the text leaves out is empty.</summary>
public sealed class Security
{
    const string Sid = @"(?:S-1(?:-\d+)+|[A-Z]{2})";
    internal string OwnerSid = "", GroupSid = "", Flags = "";
    internal List<Ace> Aces = [];

    internal sealed record Ace(string Kind, string Flags, string Rights, string Trustee)
    {
        public bool Has(string flag)
        {
            for (int i = 0; i < Flags.Length; i += 2)
                if (Flags.Substring(i, 2) == flag) return true;
            return false;
        }

        public override string ToString() => "(" + Kind + ";" + Flags + ";" + Rights + ";;;" + Trustee + ")";
    }

    public string Sddl => "O:" + OwnerSid + "G:" + GroupSid + "D:" + Flags + string.Concat(Aces);

    public void SetSecurityDescriptorSddlForm(string sddl, string includeSections)
    {
        if (includeSections != "Access, Owner, Group") throw new NotSupportedException("Only these sections are played: Access, Owner, Group");
        SetSecurityDescriptorSddlForm(sddl);
    }

    public void SetSecurityDescriptorSddlForm(string sddl)
    {
        var match = Regex.Match(sddl, "^(?:O:(" + Sid + "))?(?:G:(" + Sid + @"))?D:((?:P|AI|AR)*)"
            + @"(?:\(([AD];(?:OI|CI|NP|IO|ID)*;(?:0x[0-9a-fA-F]+|(?:[A-Z]{2})+);;;" + Sid + @")\))*$");
        if (!match.Success) throw new ArgumentException("安全描述符对象的 SDDL 形式无效。", "sddlForm");
        if (match.Groups[1].Success) OwnerSid = Alias(match.Groups[1].Value);
        if (match.Groups[2].Success) GroupSid = Alias(match.Groups[2].Value);
        Flags = match.Groups[3].Value.Contains('P') ? "PAI" : "AI";
        Aces = [];
        foreach (Capture ace in match.Groups[4].Captures)
        {
            string[] parts = ace.Value.Split(';');
            Aces.Add(new Ace(parts[0], parts[1], parts[2].ToLowerInvariant() == "0x1f01ff" ? "FA" : parts[2], Alias(parts[5])));
        }
    }

    static string Alias(string sid) => sid switch
    {
        "S-1-1-0" => "WD", "S-1-3-0" => "CO", "S-1-5-11" => "AU", "S-1-5-18" => "SY",
        "S-1-5-32-544" => "BA", "S-1-5-32-545" => "BU", _ => sid,
    };

    internal void Inherit(Security parent, bool isFolder)
    {
        Aces.RemoveAll(ace => ace.Has("ID"));
        foreach (var ace in parent.Aces)
        {
            bool applies = ace.Has(isFolder ? "CI" : "OI");
            string onward = !isFolder || ace.Has("NP") ? "" : (ace.Has("OI") ? "OI" : "") + (ace.Has("CI") ? "CI" : "");
            // Generic rights and CREATOR OWNER are resolved for this object, and handed on as they were.
            var resolved = ace with
            {
                Rights = ace.Rights switch { "GA" => "FA", "GXGR" or "GRGX" => "0x1200a9", "SDGXGWGR" => "0x1301bf", var same => same },
                Trustee = ace.Trustee == "CO" ? OwnerSid : ace.Trustee,
            };
            if (applies) Aces.Add(resolved with { Flags = (resolved == ace ? onward : "") + "ID" });
            if (onward != "" && (!applies || resolved != ace)) Aces.Add(ace with { Flags = onward + "IOID" });
        }
    }
}

/// <summary>Wine enforces no ACL, so they are only recorded: a path and its SDDL a line, and the last line wins.</summary>
static class AclStore
{
    const string Store = @"C:\Practice\acl.tsv";

    public static Security Read(string path)
    {
        using var turn = new Turn();
        var recorded = new Dictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        foreach (string line in File.ReadAllLines(Store))
            if (line.Split('\t') is [var name, var sddl]) recorded[name.TrimEnd('\\')] = sddl;
        return Effective(path.TrimEnd('\\'), recorded);
    }

    public static void Write(string path, Security security)
    {
        using var turn = new Turn();
        File.AppendAllLines(Store, [path + "\t" + security.Sddl]);
    }

    static Security Effective(string path, Dictionary<string, string> recorded)
    {
        var security = new Security { OwnerSid = "BA", GroupSid = "SY", Flags = "AI" };
        if (recorded.TryGetValue(path, out string sddl)) security.SetSecurityDescriptorSddlForm(sddl);
        if (security.Flags == "AI" && path.LastIndexOf('\\') is > 0 and var cut)
            security.Inherit(Effective(path[..cut], recorded), Directory.Exists(path));
        return security;
    }
}

public abstract class FileCmdlet : PSCmdlet
{
    [Parameter(Mandatory = true)] public string LiteralPath { get; set; }

    protected abstract void Process(string path);

    protected override void ProcessRecord()
    {
        string path = Path.GetFullPath(GetUnresolvedProviderPathFromPSPath(LiteralPath));
        if (Path.Exists(path)) Process(path);
        else WriteError(new ErrorRecord(new ItemNotFoundException("找不到路径“" + path + "”，因为该路径不存在。"),
            "PathNotFound", ErrorCategory.ObjectNotFound, path));
    }
}

[Cmdlet("Get", "Acl")]
public sealed class GetAcl : FileCmdlet
{
    protected override void Process(string path) => WriteObject(AclStore.Read(path));
}

[Cmdlet("Set", "Acl")]
public sealed class SetAcl : FileCmdlet
{
    [Parameter(Mandatory = true)] public Security AclObject { get; set; }

    protected override void Process(string path)
    {
        if (!Machine.Is("elevated")) WriteError(Machine.Denied(path));
        else if (Machine.Is("keeps_acls")) AclStore.Write(path, AclObject);
    }
}
